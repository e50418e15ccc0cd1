# Apply this with `housekeeper install -f FILE`, which also gives the functions their rights.
apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: sessions
spec:
  # Scaled to zero while unused, and given back their count when needed; Helm (release valkey) goes on managing them.
  scaleToZero:
    - {apiVersion: apps/v1, kind: StatefulSet, namespace: ratelimit, name: valkey}
  # Needed while any object holds its address, and kept while a caller is possible, unless `possibleCallers: Ignore`.
  findCallers: true
  # How long it must be unused before it sleeps. What it holds only in memory is lost when it does.
  gracePeriod: 24h
