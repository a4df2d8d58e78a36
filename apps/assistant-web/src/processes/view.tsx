import './processes.css';
import type { ReactNode } from 'react';
import type { ServerViewProps } from '../frame/views.js';
import { ProcessDetails } from './details.js';
import { ProcessList } from './list.js';

export function ProcessesView({ server, route: { parts, query } }: ServerViewProps): ReactNode {
  const [name] = parts;
  if (!name) return <ProcessList server={server.name} query={query} />;
  const target = { name, host: query.host };
  return <ProcessDetails key={JSON.stringify(target)} server={server.name} target={target} query={query} />;
}
