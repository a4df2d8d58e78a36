import { COORDINATOR_SETTINGS, coordinatorUrl } from '@quarterdeck/coordinator-client';
import type { ServerDefinition } from '@quarterdeck/mcp-core';
import { doctor } from './doctor.js';
import { createServices, type Services } from './services.js';
import { deleteAllAgentSessions } from './tools/delete-all-agent-sessions.js';
import { getAgentSessionEvents } from './tools/get-agent-session-events.js';
import { getAgentSessionResult } from './tools/get-agent-session-result.js';
import { getAgentSessionStatus } from './tools/get-agent-session-status.js';
import { listAgentBlueprints } from './tools/list-agent-blueprints.js';
import { listAgentSessions } from './tools/list-agent-sessions.js';
import { resumeAgentSession } from './tools/resume-agent-session.js';
import { startAgentSession } from './tools/start-agent-session.js';
import { stopAgentSession } from './tools/stop-agent-session.js';
import { waitForAgentSessions } from './tools/wait-for-agent-sessions.js';

export const server: ServerDefinition<Services> = {
  name: 'orchestrator-mcp',
  description: 'Delegate work to agent sessions behind a coordinator.',
  instructions:
    'Delegates work to other agents. Pick one with list_agent_blueprints and give it a self-contained prompt with ' +
    'start_agent_session. When a wait runs out the work goes on: keep the session_id and call get_agent_session_result. ' +
    'For parallel work, start each session with mode async_poll, and with worktree if it edits files; then call ' +
    'wait_for_agent_sessions.',
  defaultPort: 8003,
  settings: COORDINATOR_SETTINGS,
  tools: [
    listAgentBlueprints,
    listAgentSessions,
    startAgentSession,
    resumeAgentSession,
    getAgentSessionStatus,
    getAgentSessionResult,
    getAgentSessionEvents,
    waitForAgentSessions,
    stopAgentSession,
    deleteAllAgentSessions,
  ],
  probe: { tool: 'list_agent_blueprints' },
  describeBackend(settings) {
    const { origin, pathname } = coordinatorUrl(settings);
    return { address: origin + pathname.replace(/\/+$/, ''), origin: 'configured' };
  },
  createServices,
  closeServices: (services) => services.close(),
  doctor,
};
