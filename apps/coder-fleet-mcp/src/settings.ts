import { setting } from '@quarterdeck/base';

export const SETTINGS = {
  url: setting.url({
    name: 'CODER_URL',
    description: 'The address of the Coder deployment. By default that of `coder login`.',
  }),
  token: setting.text({
    name: 'CODER_SESSION_TOKEN',
    secret: true,
    description:
      'A Coder token, from `coder tokens create`. By default the one that `coder login` stored for that address.',
  }),
  configDir: setting.path({
    name: 'CODER_CONFIG_DIR',
    description:
      "Where `coder login` keeps its files. By default `coderv2` in the system's folder for settings.",
  }),
  legacyNames: setting.boolean({
    name: 'CODER_LEGACY_NAMES',
    flag: '--legacy-names',
    description: "Also list fleet-mcp's names for four of the tools.",
  }),
  stuckMinutes: setting.number({
    name: 'CODER_STUCK_MINUTES',
    default: '30',
    description: 'After how long without progress a working agent counts as stuck.',
  }),
  timeoutMs: setting.seconds({
    name: 'CODER_TIMEOUT_SECONDS',
    default: '30',
    description: 'The deadline of one request to Coder.',
  }),
  logTimeoutMs: setting.seconds({
    name: 'CODER_LOG_TIMEOUT_SECONDS',
    default: '60',
    description: 'The deadline of one request for logs.',
  }),
};
