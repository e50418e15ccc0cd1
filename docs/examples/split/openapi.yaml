openapi: 3.0.3
info: { title: Stock, version: "1" }
paths:
  /stock: { $ref: stock.yaml }
