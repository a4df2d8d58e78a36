import { listSome } from '@quarterdeck/base';

interface Named {
  host?: string;
  name: string;
}

export function namesOf(logs: Named[]): string {
  const names = new Set(logs.map(({ host, name }) => (host ? `'${name}' on ${host}` : `'${name}'`)));
  return listSome([...names], 5);
}

/** Each note once, behind the names of the logs that it is about. */
export function notesOnLogs<Log extends Named>(logs: Log[], notesOf: (log: Log) => string[]): string[] {
  return [...new Set(logs.flatMap(notesOf))].map(
    (note) => `Logs of ${namesOf(logs.filter((log) => notesOf(log).includes(note)))}: ${note}`,
  );
}
