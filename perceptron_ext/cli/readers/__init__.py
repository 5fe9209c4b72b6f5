"""From the files that people have to the matrices that the estimators take.

Data flows one way: `source` (bytes to lines) → `layout` and `records` (lines to cells) → `cells` (cells to numbers
and words) → `roles` or `matching` (what each column is) → `encode` (the matrix).
`training_set` and `new_rows` join the steps.
"""

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}  # a tie goes to the first
