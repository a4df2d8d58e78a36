import type { ByteSource } from './lines.js';

/** A log's files as one run of bytes. The daemon rotates after any write, also in the middle of a line. */
export class JoinedFiles<File extends ByteSource> implements ByteSource {
  private extents: Promise<{ file: File; start: number; end: number }[]> | undefined;

  /** At least one file, oldest first. Their sizes are taken once. */
  constructor(private readonly files: File[]) {}

  async size(): Promise<number> {
    return (await this.measure()).at(-1)!.end;
  }

  async read(from: number, to: number): Promise<Buffer> {
    const reads = (await this.measure())
      .filter(({ start, end }) => start < to && end > from)
      .map(({ file, start, end }) => file.read(Math.max(from, start) - start, Math.min(to, end) - start));
    return Buffer.concat(await Promise.all(reads));
  }

  /** The file that holds an offset, and the offset within it. The border of two files counts as the newer one's top. */
  async locate(offset: number): Promise<{ file: File; offset: number }> {
    const { file, start } = (await this.measure()).findLast((extent) => extent.start <= offset)!;
    return { file, offset: offset - start };
  }

  private measure(): Promise<{ file: File; start: number; end: number }[]> {
    return (this.extents ??= Promise.all(this.files.map((file) => file.size())).then((sizes) => {
      let end = 0;
      return this.files.map((file, index) => ({ file, start: end, end: (end += sizes[index]!) }));
    }));
  }
}
