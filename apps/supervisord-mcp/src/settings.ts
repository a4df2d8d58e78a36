import { setting, type Settings } from '@quarterdeck/base';

export const DEFAULT_URL = 'http://localhost:9001/RPC2';

export const SETTINGS = {
  url: setting.text({
    name: 'SUPERVISORD_URL',
    flag: '--server-url <url>',
    description: `The daemon: http://, https:// or unix://. By default what supervisord.conf says, else ${DEFAULT_URL}.`,
  }),
  username: setting.text({
    name: 'SUPERVISORD_USERNAME',
    description: 'The user name for Basic authentication.',
  }),
  password: setting.text({
    name: 'SUPERVISORD_PASSWORD',
    secret: true,
    description: 'The plain password for Basic authentication.',
  }),
  config: setting.path({
    name: 'SUPERVISORD_CONFIG',
    flag: '-c, --config <file>',
    description: "The supervisord.conf that gives the address and credentials. By default the system's.",
  }),
  hosts: setting.list({
    name: 'SUPERVISORD_HOSTS',
    description: 'Several daemons, as `name=url,name=url`. A URL may hold its own `user:password@`.',
  }),
  protected: setting.list({
    name: 'SUPERVISORD_PROTECTED',
    description: 'Processes that no tool may stop, signal or replace: names, groups and globs, with commas.',
  }),
  probes: setting.list({
    name: 'SUPERVISORD_PROBES',
    description:
      'Checks that a process answers, as `name=http://…,name=tcp://host:port`. `HOST/name` keeps one to a host.',
  }),
  programsDir: setting.path({
    name: 'SUPERVISORD_PROGRAMS_DIR',
    description:
      "A folder in the daemon's [include]. Enables add_process, which runs any command, and remove_process.",
  }),
  editConfig: setting.boolean({
    name: 'SUPERVISORD_EDIT_CONFIG',
    default: 'false',
    description: "Enables rollback_config, which replaces the daemon's config files with the last good copy.",
  }),
  apiOnly: setting.boolean({
    name: 'SUPERVISORD_API_ONLY',
    default: 'false',
    description: 'Never read log files or /proc directly, even when the daemon is on this host.',
  }),
  timeoutMs: setting.seconds({
    name: 'SUPERVISORD_TIMEOUT_SECONDS',
    default: '10',
    description: 'The deadline of one request to the daemon.',
  }),
};

/** Why the tools that add and remove programs do not exist, if they do not. */
export function withoutProgramsDir(settings: Settings): string | undefined {
  if (settings.get(SETTINGS.programsDir)) return undefined;
  return "Set SUPERVISORD_PROGRAMS_DIR to a folder in the daemon's [include]. It lets callers run any command.";
}
