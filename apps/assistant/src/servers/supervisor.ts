import { once } from 'node:events';
import type { SupervisedServer, Supervision } from '@quarterdeck/assistant-wire';
import { AppError } from '@quarterdeck/base';

/** The `quarterdeck up` that runs this assistant and its servers, and so knows why one is down. */
export interface Supervisor {
  linkCode: string;
  isDemo: boolean;
  /** Calls the listener with every server's state: now, and after each change. */
  follow(listener: (servers: SupervisedServer[]) => void): void;
}

/** Waits for the parent's first message. */
export async function connectToSupervisor(signal: AbortSignal): Promise<Supervisor> {
  if (!process.send)
    throw new AppError(
      'invalid_input',
      '--supervised is for `quarterdeck up`, and nothing here sends to it.',
      {
        hint: 'Leave it out. ASSISTANT_MCP_SERVERS attaches servers that you run yourself.',
      },
    );
  let servers: SupervisedServer[] = [];
  let notify: Parameters<Supervisor['follow']>[0] | undefined;
  process.on('message', (message: Supervision) => {
    servers = message.servers;
    notify?.(servers);
  });
  const [first] = (await once(process, 'message', { signal })) as [Supervision];
  return {
    linkCode: first.link_code,
    isDemo: first.is_demo,
    follow(listener) {
      notify = listener;
      listener(servers);
    },
  };
}
