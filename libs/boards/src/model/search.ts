/** Whether each word of a search occurs in one of the texts, whatever its case. */
export function matchesSearch(search: string, texts: (string | null | undefined)[]): boolean {
  const all = texts.join('\n').toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word));
}
