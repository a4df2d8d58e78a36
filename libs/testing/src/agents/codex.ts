import type { ToolCall } from './model.js';
import { openAiApi } from './openai-api.js';
import { type AgentProgram, DUMMY_KEY, writeConfig } from './program.js';
import { formOf, mcpToolName, offeredTool } from './script.js';

/** Its models call most tools from JavaScript. By default a call that takes over 10 s needs a second one. */
const exec = (expression: string): ToolCall => ({
  tool: 'exec',
  args: `// @exec: {"yield_time_ms": 600000}\ntext(await ${expression});`,
});

function run(cmd: string, escalate: boolean): ToolCall {
  const leave = escalate && { sandbox_permissions: 'require_escalated', justification: 'The task needs it.' };
  return exec(`tools.exec_command(${JSON.stringify({ cmd, yield_time_ms: 30_000, ...leave })})`);
}

export const codex: AgentProgram = {
  command: ['codex-acp'],
  api: openAiApi,

  configure(home, modelUrl) {
    const config = [
      // A provider of our own would need no login, and so would hide a fault in signing in.
      `openai_base_url = "${modelUrl}/v1"`,
      'check_for_update_on_startup = false',
      '[analytics]\nenabled = false',
      '[feedback]\nenabled = false',
    ];
    writeConfig(home, '.codex/config.toml', `${config.join('\n')}\n`);
    return { OPENAI_API_KEY: DUMMY_KEY };
  },

  tools: {
    write(file, content) {
      const lines = content.replace(/\n$/, '').replace(/^/gm, '+');
      const patch = `*** Begin Patch\n*** Add File: ${file}\n${lines}\n*** End Patch`;
      return exec(`tools.apply_patch(${JSON.stringify(patch)})`);
    },
    read: (file) => run(`cat '${file}'`, false),
    run,
    mcp(call) {
      // The request does not list MCP tools: the code looks them up.
      const found = `ALL_TOOLS.find(({ name }) => ${mcpToolName('mcp__', call)}.test(name))`;
      const missing = `() => 'No such tool among: ' + ALL_TOOLS.map(({ name }) => name)`;
      return exec(`(${found} ? tools[${found}.name] : ${missing})(${JSON.stringify(call.args)})`);
    },
    ask: (question, offered) =>
      question.inBackground
        ? {
            tool: offeredTool(offered, /^request_user_input_async$/),
            args: { questions: [{ title: question.ask, options: question.options }] },
          }
        : {
            tool: offeredTool(offered, /^request_user_input$/),
            args: { questions: [{ id: 'question', ...formOf(question) }] },
          },
  },
};
