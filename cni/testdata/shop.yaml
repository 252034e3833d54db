apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: shop
  name: web
spec:
  template:
    metadata:
      labels:
        app: web
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  namespace: shop
  name: db
spec:
  template:
    metadata:
      labels:
        app: db
