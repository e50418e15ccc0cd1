get:
  responses: { "200": { description: What is on the shelf } }
