import fs from 'node:fs';
import path from 'node:path';
import { packageInfo } from '@quarterdeck/base';

/** The background process's program. It is not argv[1], which is someone else's program when we are a library. */
export const programFile = (): string => path.join(packageInfo().root, 'dist', 'orchestrator-mcp.mjs');

function contentOf(file: string): string | undefined {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch {
    // npm is in the middle of replacing it, or it has been uninstalled.
    return undefined;
  }
}

/**
 * Returns a check of whether another build has been installed since, or this Node removed. The program
 * names its chunks by their hashes, so any change to the code changes it.
 */
export function watchProgram(file = programFile(), node = process.execPath): () => boolean {
  const atStart = contentOf(file);
  return () => (contentOf(file) ?? atStart) !== atStart || !fs.existsSync(node);
}
