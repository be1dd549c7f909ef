"""Pull a project's open flags into pandas, and count them by kind and predicted label.

python examples/flags_to_pandas.py PROJECT_ID
"""

import sys

import pandas as pd

import shouldknow

flags = pd.DataFrame(shouldknow.connect().project(int(sys.argv[1])).flags())
if flags.empty:
    print("No flag is open.")
else:
    print(flags.groupby(["kind", "predicted"], dropna=False)["priority"].agg(["count", "max"]))
