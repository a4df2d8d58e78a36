/** What `quarterdeck up` knows of a server that it runs. */
export type SupervisedServer = { name: string } & (
  | { state: 'running'; url: string }
  | { state: 'down' | 'not_configured'; problem: { message: string; hint: string } }
);

/** What `quarterdeck up` sends the assistant over IPC: at its start, and whenever a server ends or is back. */
export interface Supervision {
  /** The same after a restart, so that the link which was printed keeps working. */
  link_code: string;
  is_demo: boolean;
  servers: SupervisedServer[];
}
