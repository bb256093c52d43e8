name: dask
address: null  # of the scheduler; with null, a cluster is started on 127.0.0.1
