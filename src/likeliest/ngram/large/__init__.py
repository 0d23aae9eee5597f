"""Training in partitions on disk, on this machine's cores or on a cluster, with the same result as in memory.

The text becomes word ids on disk (`spilling`). Shards of it are counted in memory and merged, an order at a
time (`merging`). Each order is cut into partitions of whole contexts (`partitions`), which the usual
estimator smooths (`smoothing`) and which then become the model's arrays (`finishing`).

A step reads files and writes new ones, never changing any, so it can be run again if its worker is lost.
"""
