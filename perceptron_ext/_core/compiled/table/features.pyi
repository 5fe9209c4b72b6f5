from ...fallback.table.features import add_shares as add_shares
from ...fallback.table.features import encode as encode
from ...fallback.table.features import scatter as scatter
