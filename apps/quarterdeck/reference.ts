import { type Client, CLIENTS } from './src/config/clients.js';

const code = (text: string | undefined): string => (text ? `\`${text}\`` : '');

function rowOf(name: string, client: Client): string[] {
  const [linux, macOS] = (['linux', 'darwin'] as const).map((platform) =>
    client.userFile({ HOME: '/HOME' }, platform).replace('/HOME', '~'),
  );
  const jsonc = client.readsJsonc ? ', or its `.jsonc` if that exists' : '';
  return [
    code(name),
    code(linux) + (macOS === linux ? '' : `; on macOS ${code(macOS)}`) + jsonc,
    client.projectFile ? code(client.projectFile) + jsonc : '',
    client.http ? 'yes' : 'no',
  ];
}

export default [
  {
    file: 'clients.md',
    title: 'Clients',
    sections: [
      {
        heading: 'Where `quarterdeck config` writes',
        intro: 'It follows `XDG_CONFIG_HOME`, `CLAUDE_CONFIG_DIR` and `CODEX_HOME`.',
        table: {
          headings: ['Client', "The user's file", 'With `--project`', 'Takes `--http`'],
          rows: Object.entries(CLIENTS).map(([name, client]) => rowOf(name, client)),
        },
      },
    ],
  },
];
