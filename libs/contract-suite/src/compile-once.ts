/** Every client gets its own copy of a tool's schema, and compiling each copy took longer than the tests. */
export function compileOnce<Schema, Validator>(
  compile: (schema: Schema) => Validator,
): (schema: Schema) => Validator {
  const compiled = new Map<string, Validator>();
  return (schema) => {
    const key = JSON.stringify(schema);
    if (!compiled.has(key)) compiled.set(key, compile(schema));
    return compiled.get(key)!;
  };
}
