const SIZE = 20_000;

/** Block-style YAML as people write it, different for each index. Every tenth has one operation behind Cloudentity. */
export function definitionText(index) {
  const auth =
    "      x-kusk:\n        auth:\n          cloudentity:\n            host: { hostname: authorizer, port: 9004 }\n";
  let paths = "";
  let schemas = "";
  for (let n = 0; paths.length + schemas.length < SIZE - 500; n++) {
    const name = `Thing${index}x${n}`;
    paths += `  /things-${index}-${n}/{id}:
    get:
${n === 0 && index % 10 === 0 ? auth : ""}      operationId: get${name}
      summary: Fetch one ${name} by its identifier
      description: Returns the ${name} that belongs to the caller, with all of its fields filled in.
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      responses:
        "200":
          description: The ${name} was found
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/${name}"
        "404":
          description: There is no such ${name}
`;
    schemas += `    ${name}:
      type: object
      required: [id, name]
      properties:
        id:
          type: string
          format: uuid
        name:
          type: string
          example: A ${name} of some kind
`;
  }
  const upstream = `x-kusk:\n  upstream:\n    service: { name: api-${index}, namespace: shop, port: 80 }\n`;
  return `openapi: 3.0.3\ninfo:\n  title: API ${index}\n  version: "1"\n${upstream}paths:\n${paths}components:\n  schemas:\n${schemas}`;
}
