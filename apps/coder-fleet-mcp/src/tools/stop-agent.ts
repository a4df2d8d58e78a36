import { transitionTool } from './shared/transition.js';

export const stopAgent = transitionTool('stop', {
  title: 'Stop agents',
  description:
    "Stops agents' workspaces and waits for that. Conversations and persistent files are kept. To end only the present turn, use cancel_agent_task.",
});
