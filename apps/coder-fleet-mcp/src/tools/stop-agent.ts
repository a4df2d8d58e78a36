import { transitionTool } from './shared/transition.js';

export const stopAgent = transitionTool('stop', {
  title: 'Stop agents',
  description:
    "Ends agents' work and stops their workspaces. Conversations and persistent files are kept. To end only a turn, use cancel_agent_task.",
});
