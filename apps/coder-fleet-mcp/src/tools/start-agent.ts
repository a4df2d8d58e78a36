import { transitionTool } from './shared/transition.js';

export const startAgent = transitionTool('start', {
  title: 'Start agents',
  description:
    "Starts stopped agents' workspaces and waits for their builds. It gives them no work: use send_agent_input for that.",
});
