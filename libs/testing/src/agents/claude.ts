import { anthropicApi } from './anthropic-api.js';
import { type AgentProgram, DUMMY_KEY } from './program.js';
import { formOf, mcpToolName, offeredTool } from './script.js';

export const claude: AgentProgram = {
  command: ['claude-agent-acp'],
  api: anthropicApi,

  configure: (_home, modelUrl) => ({
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: DUMMY_KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_TELEMETRY: '1',
    DISABLE_ERROR_REPORTING: '1',
    CLAUDE_CODE_MAX_RETRIES: '0',
    // Otherwise the model must search for an MCP tool before it calls it.
    ENABLE_TOOL_SEARCH: 'false',
  }),

  tools: {
    write: (file_path, content) => ({ tool: 'Write', args: { file_path, content } }),
    read: (file_path) => ({ tool: 'Read', args: { file_path } }),
    run: (command) => ({ tool: 'Bash', args: { command, description: 'Run a command' } }),
    mcp: (call, offered) => ({ tool: offeredTool(offered, mcpToolName('mcp__', call)), args: call.args }),
    ask: (question, offered) => ({
      tool: offeredTool(offered, /^AskUserQuestion$/),
      args: { questions: [{ ...formOf(question), multiSelect: false }] },
    }),
  },
};
