import { GitName, JOB_RESULTS } from '@quarterdeck/coordinator-protocol';
import { changes, ok, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { unknownSession } from '../sessions/sessions.js';
import { refuseNamedCaller } from '../worktrees/access.js';
import { Jobs } from '../worktrees/jobs.js';
import { shownWarnings } from '../worktrees/program-output.js';

const ENDINGS = {
  opened: 'and opened a pull request',
  existing: 'where it already has a pull request',
  none: 'but opened no pull request',
};

export const publishAgentSession = defineTool({
  name: 'publish_agent_session',
  title: "Publish a session's branch",
  description:
    "Push a session's work as its branch, never by force, and open a pull request if gh is installed.",
  input: z.object({ session_id: z.string().trim().min(1).max(200), remote: GitName.optional() }),
  output: z.object({ session_id: z.string(), ...JOB_RESULTS.publish.omit({ warnings: true }).shape }),
  annotations: changes({ destructive: false, idempotent: true, openWorld: true }),
  cli: {
    aliases: ['publish'],
    view: ({ pull_request_url }) => [pull_request_url && { verbatim: pull_request_url }],
  },
  async handler({ session_id, remote }, context) {
    const { redactor } = context.services;
    refuseNamedCaller('publish', context);
    const jobs = await Jobs.for('publish_agent_session', context);
    if (!(await jobs.coordinator.getSession(session_id, context.signal))) throw unknownSession(session_id);
    const { warnings, ...published } = await jobs.run({ kind: 'publish', session_id, remote });
    const { branch, pull_request } = published;
    const message = [
      `Pushed ${branch} to ${published.remote}, ${ENDINGS[pull_request]}.`,
      ...shownWarnings(warnings, redactor),
    ];
    return (warnings.length > 0 || pull_request === 'none' ? warning : ok)(message.join(' '), {
      session_id,
      ...published,
    });
  },
});
