"""Table 1 of Bu, Chen, Xuan and Wang (Entropy 27:1077, 2025), for M = 0.005."""

import itertools

import pandas as pd

# In hundredths. A row has the multi-marker, single-marker and Wald columns, each for R = 1, 2, 3.
_ROWS = """
 14  31  64   24  32  45   26  13   9
 14  38  82   23  36  59   18  10  21
  7  39  91   18  34  65   18   9  55
 14  31  62   23  31  44   30  16  12
 15  39  81   25  38  57   22  13  18
  7  40  91   15  35  67   18  10  55
 14  32  64   23  34  47   26  12  14
 14  36  82   21  32  59   20  11  20
  7  41  92   18  37  67   15   9  53
 14  31  64   24  31  47   19  12  11
 14  38  83   23  35  59   21  13  15
  7  44  92   15  42  70   19  15  58
 12  45  91   22  38  68   24   4  17
  8  55  98   19  44  84   15  17  80
  5  62  99   12  47  91   11  49  99
 11  44  91   20  38  67   18   3  14
  6  55  98   14  42  84   16  13  82
  5  62  99   13  46  90   18  42 100
 12  44  91   23  40  68   12   5  16
  6  55  97   12  44  82   16  12  83
  4  64  99   10  51  90    9  50  99
 11  46  91   19  42  69   18   2  12
  6  55  98   14  44  82   15  15  77
  3  62  99    9  45  90   18  48 100
"""


def table1() -> pd.DataFrame:
    """n, snp, A, method, R, paper."""
    cells = itertools.product(
        (1000, 3000), range(4), (0.05, 0.1, 0.2), ("multi", "single", "wald"), (1, 2, 3)
    )
    table = pd.DataFrame(cells, columns=["n", "snp", "A", "method", "R"])
    return table.assign(paper=[int(value) / 100 for value in _ROWS.split()])
