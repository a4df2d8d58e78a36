import { setting } from '@quarterdeck/base';

export const RUNNER_SETTINGS = {
  agentCommand: setting.text({
    name: 'AGENT_COMMAND',
    description:
      'The agents to start: names of presets, separated by commas, or the command line of any ACP agent. Quotes are honoured, but no shell reads it.',
  }),
  passEnv: setting.list({
    name: 'AGENT_PASS_ENV',
    description: 'Withheld variables that the agents of AGENT_COMMAND get all the same, separated by commas.',
  }),
  sandbox: setting.boolean({
    name: 'AGENT_SANDBOX',
    description: 'Run the agents of AGENT_COMMAND in a sandbox.',
  }),
  sandboxAllow: setting.list({
    name: 'AGENT_SANDBOX_ALLOW',
    description: "The hosts that it lets them reach besides their model's, separated by commas.",
  }),
  profilesFile: setting.path({
    name: 'AGENT_PROFILES_FILE',
    description: 'The file of named agents. By default `profiles.json` in the home folder.',
  }),
  projectDir: setting.path({
    name: 'RUNNER_PROJECT_DIR',
    description: "Where a run works that names no folder. By default the runner's working directory.",
  }),
  tags: setting.list({
    name: 'RUNNER_TAGS',
    description: 'What this runner offers to `demands.tags`, separated by commas.',
  }),
  requireTags: setting.boolean({
    name: 'RUNNER_REQUIRE_TAGS',
    description: 'Take only runs that demand one of these tags.',
  }),
  hostname: setting.text({
    name: 'RUNNER_HOSTNAME',
    description: "The machine's name for demands and resumes. By default the system's.",
  }),
  maxRuns: setting.number(
    { name: 'RUNNER_MAX_RUNS', default: '4', description: 'Runs at once, for each nesting depth.' },
    { min: 1, max: 10_000, integer: true },
  ),
  connectMs: setting.seconds(
    {
      name: 'RUNNER_CONNECT_SECONDS',
      default: '60',
      description: 'How long a starting runner waits for a coordinator. A running one never gives up.',
    },
    { min: 0 },
  ),
  stopGraceMs: setting.seconds(
    {
      name: 'RUNNER_STOP_GRACE_SECONDS',
      default: '5',
      description: "How long an agent's processes get between SIGTERM and SIGKILL.",
    },
    { min: 0 },
  ),
};
