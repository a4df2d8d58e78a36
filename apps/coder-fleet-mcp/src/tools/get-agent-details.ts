import { isAppError } from '@quarterdeck/base';
import { ok, READS, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { Agent, AgentName, FAILURE_CAUSES } from '../agent.js';
import { defineTool } from '../define-tool.js';
import { warningOf } from '../services/status.js';

const Details = Agent.extend({
  cost_usd: z.number().optional(),
  unpriced_requests: z.int().optional(),
  failure: z
    .object({
      cause: z.enum(FAILURE_CAUSES),
      message: z.string(),
      log_lines: z.array(z.string()),
      kind: z.string().optional(),
      retryable: z.boolean().nullable().optional(),
    })
    .optional(),
});

export const getAgentDetails = defineTool({
  name: 'get_agent_details',
  title: 'Show an agent',
  description:
    "One agent's status, project, role, latest report, cost and the cause of a failure. For what it said, use get_agent_logs.",
  input: z.object({ agent_name: AgentName }),
  output: z.object({ agent: Details }),
  annotations: READS,
  cli: { several: 'each' },
  async handler({ agent_name }, { services: { directory, inspector }, signal }) {
    const record = await directory.require(agent_name, signal);
    const gaps = [warningOf(record) ?? []].flat();
    const noteGap = (error: unknown): undefined => {
      if (!isAppError(error) || signal.aborted) throw error;
      gaps.push(error.message);
    };
    const [agent, cost, failure] = await Promise.all([
      directory.describeOne(record, signal),
      record.conversation.readCost?.(signal).catch(noteGap),
      inspector.failure(record, signal).catch(noteGap),
    ]);
    const micros = cost?.total_cost_micros;
    return (gaps.length > 0 ? warning : ok)([`"${agent.name}" is ${agent.status}.`, ...gaps].join(' '), {
      agent: {
        ...agent,
        cost_usd: micros && micros / 1e6,
        unpriced_requests: cost?.unpriced_request_count || undefined,
        failure,
      },
    });
  },
});
