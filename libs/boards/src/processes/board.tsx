import type { ReactNode } from 'react';
import type { BoardProps } from '../board.js';
import { ProcessDetails, type ProcessExtra } from './details.js';
import { ProcessList } from './list.js';

export function ProcessesBoard({
  server,
  route: { parts, query },
  call,
  Extra,
}: BoardProps & { Extra?: ProcessExtra }): ReactNode {
  const [name] = parts;
  if (!name) return <ProcessList server={server} query={query} call={call} />;
  const target = { name, host: query.host };
  return (
    <ProcessDetails
      key={JSON.stringify(target)}
      server={server}
      target={target}
      query={query}
      Extra={Extra}
    />
  );
}
