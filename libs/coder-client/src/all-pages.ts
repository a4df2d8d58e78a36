const MAX_PASSES = 3;

/**
 * Reads a list that is paged by offset. Coder sorts by fields that change, so a row can jump to a page
 * already read. That pushes another row into view twice, which is the cue to read the list again.
 */
export async function allPages<Row extends { id: string }>(
  readPage: (offset: number) => Promise<{ rows: Row[]; isLast: boolean }>,
): Promise<Row[]> {
  const found = new Map<string, Row>();
  for (let pass = 1; pass <= MAX_PASSES; pass++) {
    const seen = new Set<string>();
    let offset = 0;
    for (let more = true; more;) {
      const { rows, isLast } = await readPage(offset);
      const before = seen.size;
      for (const row of rows) {
        seen.add(row.id);
        found.set(row.id, row);
      }
      offset += rows.length;
      more = !isLast && seen.size > before;
    }
    if (seen.size === offset) break;
  }
  return [...found.values()];
}
