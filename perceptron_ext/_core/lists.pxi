# Rows that come as Python lists, which NumPy takes longer to read than the loops take to score.

def read_lists(list rows):
    cdef Py_ssize_t i, j, n = len(rows), d = len(rows[0]) if n and type(rows[0]) is list else 0
    cdef int overflow = 0
    cdef PyObject* item
    if d == 0 or not all(type(row) is list and len(<list>row) == d for row in rows):
        return None
    out = bytearray(n * d * sizeof(double))
    cdef double* values = <double*><char*>out
    for i in range(n):
        row = <object>PyList_GetItem(rows, i)
        for j in range(d):
            item = PyList_GetItem(row, j)
            if PyFloat_CheckExact(<object>item):
                values[i * d + j] = PyFloat_AsDouble(<object>item)
            elif PyLong_CheckExact(<object>item):
                values[i * d + j] = PyLong_AsLongLongAndOverflow(<object>item, &overflow)
                if overflow:
                    return None
            else:
                return None
    return out
