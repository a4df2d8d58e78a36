// The names that supervisord gives to logs that have none configured.
import path from 'node:path';
import type { ProcessInfo, Stream } from '@quarterdeck/supervisord-client';

const AUTO_FILE = /^(.+)-(stdout|stderr)---(.+)-\w{6,8}\.log$/;

export function parseAutoFile(
  file: string,
): { shortName: string; stream: Stream; identifier: string } | undefined {
  const [, shortName, stream, identifier = ''] = AUTO_FILE.exec(path.basename(file)) ?? [];
  return shortName ? { shortName, stream: stream as Stream, identifier } : undefined;
}

export function autoFilesOf({ logFiles }: ProcessInfo): string[] {
  return Object.values(logFiles).filter(parseAutoFile);
}

/** Whether a name fits this process's group under another `numprocs`, as `job` or `job_03` fits `job:job_00`. */
export function mayBeFormerMember(name: string, { group, shortName }: ProcessInfo): boolean {
  const stemOf = (text: string): string => text.replace(/[-_.]?\d+$/, '');
  return (
    name === group || stemOf(name) === group || (shortName !== group && stemOf(name) === stemOf(shortName))
  );
}
