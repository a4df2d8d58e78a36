import { execFile, type ExecFileException, type ExecFileOptions } from 'node:child_process';
import { parseJson } from '@quarterdeck/base';

interface BinResult {
  /** Its output as JSON, if it is that. A bin prints its answer also when it exits with 1. */
  printed: unknown;
  stderr: string;
  failure: ExecFileException | null;
}

/** Runs one of our bins to its end. It never rejects. */
export function runBin(bin: string, args: string[], options: ExecFileOptions): Promise<BinResult> {
  return new Promise((resolve) =>
    execFile(process.execPath, [bin, ...args], { ...options, encoding: 'utf8' }, (failure, stdout, stderr) =>
      resolve({ printed: parseJson(stdout), stderr, failure }),
    ),
  );
}
