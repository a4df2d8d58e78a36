import * as z from 'zod';
import { flag, listOf, maybe, required, text, time } from './fields.js';
import { route, type Transport } from './transport.js';

const OutputLine = z.object({ id: z.number(), created_at: time, log_level: text, output: text });
export type OutputLine = z.output<typeof OutputLine>;

const Report = z.object({
  id: required,
  created_at: time,
  state: text,
  message: text,
  uri: text,
  needs_user_attention: flag,
});
export type Report = z.output<typeof Report>;

const App = z.object({ statuses: listOf(Report) });
const Resource = z.object({ agents: listOf(z.object({ apps: listOf(App) })) });
const Reporting = z.object({
  latest_app_status: maybe(Report),
  latest_build: z.object({ resources: listOf(Resource) }).nullish(),
});

/** What a workspace has written: its logs, and its apps' reports. */
export class Outputs {
  constructor(private readonly transport: Transport) {}

  /** Oldest first, without the debug lines, in which the provisioner lists its environment. */
  async buildLog(buildId: string, signal?: AbortSignal): Promise<OutputLine[]> {
    const path = route`/api/v2/workspacebuilds/${buildId}/logs`;
    const request = { action: 'read the build log', path, isLog: true, signal };
    const lines = await this.transport.parse(listOf(OutputLine), request);
    return lines.filter(({ log_level }) => log_level !== 'debug' && log_level !== 'trace');
  }

  /** What one workspace daemon's scripts printed, oldest first. */
  startupLog(daemonId: string, signal?: AbortSignal): Promise<OutputLine[]> {
    const path = route`/api/v2/workspaceagents/${daemonId}/logs`;
    const request = { action: 'read the startup log', path, isLog: true, signal };
    return this.transport.parse(listOf(OutputLine), request);
  }

  /** Newest first. Of earlier builds Coder shows only the very last report. */
  async reports(workspaceId: string, signal?: AbortSignal): Promise<Report[]> {
    const path = route`/api/v2/workspaces/${workspaceId}`;
    const request = { action: "read the agent's reports", path, signal };
    const { latest_app_status: last, latest_build: build } = await this.transport.parse(Reporting, request);
    const others = (build?.resources ?? [])
      .flatMap(({ agents }) => agents)
      .flatMap(({ apps }) => apps)
      .flatMap(({ statuses }) => statuses)
      .filter(({ id }) => id !== last?.id);
    return [...(last ? [last] : []), ...others].sort((a, b) =>
      (b.created_at ?? '').localeCompare(a.created_at ?? ''),
    );
  }
}
