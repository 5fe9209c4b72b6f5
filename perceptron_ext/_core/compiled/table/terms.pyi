from ...fallback.table.terms import TermCounter as TermCounter
from ...fallback.table.terms import Vocabulary as Vocabulary
