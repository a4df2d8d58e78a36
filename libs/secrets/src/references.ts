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

/** Whether an op:// is left that is neither the whole value nor in braces. It may be meant, as in a command. */
export function hasStrayReference(value: string): boolean {
  return /\bop:\/\//i.test(value.replace(REFERENCE, ''));
}
