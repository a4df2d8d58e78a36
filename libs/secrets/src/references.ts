/** A value that is one reference, or a reference inside a value in the braces of `op inject`. */
const REFERENCE = /^\s*(op:\/\/.*\S)\s*$|\{\{\s*(op:\/\/[^{}\n]*[^{}\s])\s*\}\}/g;

export function referencesIn(value: string): string[] {
  return [...value.matchAll(REFERENCE)].map(([, whole, inner]) => (whole ?? inner)!);
}

export function fillReferences(value: string, secrets: ReadonlyMap<string, string>): string {
  return value.replace(REFERENCE, (_match, whole?: string, inner?: string) =>
    secrets.get((whole ?? inner)!)!,
  );
}
