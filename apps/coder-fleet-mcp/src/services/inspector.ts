import { clip, type Redactor } from '@quarterdeck/base';
import type { Outputs } from '@quarterdeck/coder-client';
import type { FAILURE_CAUSES } from '../agent.js';
import type { AgentRecord, LogEntry } from '../repositories/conversation.js';
import type { WorkspaceLogs } from '../repositories/workspace-logs.js';
import { isOverQuota } from '../repositories/workspace-state.js';
import { hasFailed, statusOf } from './status.js';

interface Failure {
  cause: (typeof FAILURE_CAUSES)[number];
  message: string;
  log_lines: string[];
  /** Of a failed turn: Coder's word for the cause, and whether sending again can help. */
  kind?: string;
  retryable?: boolean | null;
}

interface HistoryRow {
  created_at: string | null;
  state: string;
  message: string;
  uri?: string;
}

const LAST_LINES = 20;

/** Reads what a listing does not hold. The client has masked errors, logs and reports. */
export class Inspector {
  constructor(
    private readonly workspaceLogs: Pick<WorkspaceLogs, 'build'>,
    private readonly outputs: Pick<Outputs, 'reports'>,
    private readonly redactor: Redactor,
  ) {}

  async failure(record: AgentRecord, signal: AbortSignal): Promise<Failure | undefined> {
    const { workspace, conversation } = record;
    if (!hasFailed(record)) return undefined;
    const { job, status } = workspace.latest_build;
    const message = clip(job?.error ?? statusOf(record).status_reason ?? '', 3000);
    if (status !== 'failed') {
      const { error } = conversation.activity;
      const cause = conversation.kind === 'chat' ? 'model' : 'agent';
      return { cause, message, log_lines: [], kind: error?.kind, retryable: error?.retryable ?? null };
    }
    const lines = (await this.workspaceLogs.build(workspace, signal)).filter(({ content }) => content.trim());
    return {
      cause: isOverQuota(job) ? 'quota' : 'build',
      message,
      log_lines: lines
        .slice(0, LAST_LINES)
        .reverse()
        .map(({ content }) => clip(content, 500)),
    };
  }

  /** Newest first: a task's reports on itself, or a chat's prompts, since a chat makes no reports. */
  async history(
    { workspace, conversation }: AgentRecord,
    wanted: number,
    signal: AbortSignal,
  ): Promise<{ rows: HistoryRow[]; isComplete: boolean }> {
    if (conversation.kind === 'task') {
      const rows = (await this.outputs.reports(workspace.id, signal)).map(
        ({ created_at = null, state = 'unknown', message = '', uri }) => ({
          created_at,
          state,
          message,
          uri,
        }),
      );
      return { rows, isComplete: true };
    }
    const promptsIn = (log: LogEntry[]): LogEntry[] => log.filter(({ type }) => type === 'input');
    const { entries, isComplete } = await conversation.readLog(
      (log) => promptsIn(log).length > wanted,
      signal,
    );
    const rows = promptsIn(entries).map(({ time, content }) => ({
      created_at: time,
      state: 'prompt',
      message: this.redactor.mask(content),
    }));
    return { rows, isComplete };
  }
}
