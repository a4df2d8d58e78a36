import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

/** The files below a folder, as sorted relative paths. */
export function filesIn(folder: string): string[] {
  return fs
    .readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => fs.statSync(path.join(folder, name)).isFile())
    .sort();
}

/** The folder that holds what was recorded from one release. */
export class Release {
  readonly name: string;

  constructor(readonly folder: string) {
    this.name = path.basename(folder);
  }

  static allIn(folder: string): Release[] {
    return fs.readdirSync(folder).map((name) => new Release(path.join(folder, name)));
  }

  text(file: string): string {
    return fs.readFileSync(path.join(this.folder, file), 'utf8');
  }

  json<T>(file: string): T {
    return JSON.parse(this.text(file)) as T;
  }

  /** One SHA-256 of all names and contents. */
  checksum(): string {
    const files = filesIn(this.folder).map((file) => [file, this.text(file)]);
    return createHash('sha256').update(JSON.stringify(files)).digest('hex');
  }
}
