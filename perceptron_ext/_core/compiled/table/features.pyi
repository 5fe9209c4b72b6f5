from ...fallback.table.features import add_shares as add_shares
from ...fallback.table.features import fill_dense as fill_dense
from ...fallback.table.features import fill_sparse as fill_sparse
