/** Each field as `path: type`, and each requirement and default beside it. */
export function fieldsOf(schema, path) {
  const children = { ...schema.properties, "[]": schema.items, "*": schema.additionalProperties };
  return [
    `${path}: ${schema.type ?? "any"}`,
    ...(schema.enum ?? []).map((value) => `${path}: may be ${value}`),
    ...(schema.required ?? []).map((name) => `${path}.${name}: required`),
    ...("default" in schema ? [`${path}: defaulted`] : []),
    ...Object.entries(children).flatMap(([name, child]) =>
      child?.constructor === Object ? fieldsOf(child, `${path}.${name}`) : [],
    ),
  ];
}
