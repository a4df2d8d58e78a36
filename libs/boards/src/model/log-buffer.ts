/** A reply of `get_logs`. */
export interface LogPage {
  lines: string[];
  cursor?: string;
  gap?: 'certain' | 'possible';
  next_offset?: number;
  has_newer?: boolean;
}

interface Chunk {
  id: number;
  lines: string[];
  /** The place after its lines. Lines that were loaded backwards have none. */
  cursor?: string;
  /** Whether a rotation took lines before these. */
  gap?: LogPage['gap'];
}

/** An unbroken stretch of a log, but for its marked gaps. */
export interface LogBuffer {
  chunks: Chunk[];
  /** Where newer lines are read from. */
  cursor?: string;
  /** The arguments for the lines above the first. */
  older?: { before: string; offset: number };
  /** More has been written than has been read. */
  isBehind?: boolean;
}

export const lineCountOf = ({ chunks }: LogBuffer): number =>
  chunks.reduce((sum, { lines }) => sum + lines.length, 0);

export function bufferOf({ lines, cursor, next_offset }: LogPage): LogBuffer {
  return {
    chunks: lines.length > 0 ? [{ id: 0, lines, cursor }] : [],
    cursor,
    older: cursor && next_offset ? { before: cursor, offset: next_offset } : undefined,
  };
}

export function withNewer(buffer: LogBuffer, { lines, cursor, gap, has_newer }: LogPage): LogBuffer {
  // The server repeats a gap until the new file has lines, and one mark is enough.
  const isRepeated = gap && buffer.chunks.at(-1)?.lines.length === 0;
  const chunks = isRepeated ? buffer.chunks.slice(0, -1) : buffer.chunks;
  const chunk = { id: (chunks.at(-1)?.id ?? -1) + 1, lines, cursor, gap };
  return {
    ...buffer,
    chunks: lines.length > 0 || gap ? [...chunks, chunk] : chunks,
    cursor: cursor ?? buffer.cursor,
    isBehind: has_newer,
  };
}

export function withOlder(buffer: LogBuffer, { lines, gap, next_offset }: LogPage): LogBuffer {
  const { chunks, older } = buffer;
  return {
    ...buffer,
    chunks: [{ id: (chunks[0]?.id ?? 0) - 1, lines, gap }, ...chunks],
    older: older && next_offset ? { ...older, offset: next_offset } : undefined,
  };
}

/** Drops old chunks while `kept` lines remain. It cuts only at a cursor, from which they can be loaded again. */
export function trimmed(buffer: LogBuffer, kept: number): LogBuffer {
  let rest = lineCountOf(buffer);
  let cut = buffer;
  for (const [index, { lines, cursor }] of buffer.chunks.entries()) {
    rest -= lines.length;
    if (rest < kept) break;
    if (cursor)
      cut = { ...buffer, chunks: buffer.chunks.slice(index + 1), older: { before: cursor, offset: 0 } };
  }
  return cut;
}
