import fs from 'node:fs';
import { createRequire } from 'node:module';
import { packageInfo, systemCode, ToolError } from '@quarterdeck/mcp-core';
import type Sqlite from 'better-sqlite3';

const FLAGS = '--include=optional --ignore-scripts=false';
const THEN = '(it may compile, which needs Python, make and a C++ compiler). Then start again.';

/** In a project, npm puts it beside Quarterdeck and not inside. */
function folderWithSqlite(): string | undefined {
  return /^(.*)[\\/]node_modules[\\/]/.exec(createRequire(import.meta.url).resolve('better-sqlite3'))?.[1];
}

/** better-sqlite3 is optional and native, so it may be absent, unbuilt, or built for another Node. */
export async function loadSqlite(
  load = (): Promise<{ default: typeof Sqlite }> => import('better-sqlite3'),
): Promise<typeof Sqlite> {
  const { root, isCheckout } = packageInfo();
  const { default: Connection } = await load().catch((cause: unknown) => {
    throw new ToolError(
      'not_configured',
      'SQLite needs the package better-sqlite3, which is not installed.',
      {
        hint: isCheckout
          ? `Run \`npm install ${FLAGS}\` in ${root} ${THEN}`
          : `Repeat the \`npm install\` of Quarterdeck with \`${FLAGS}\` ${THEN}`,
        cause,
      },
    );
  });
  try {
    // The native part loads only with the first connection.
    new Connection(':memory:').close();
    return Connection;
  } catch (cause) {
    throw new ToolError('not_configured', `better-sqlite3 is not built for Node ${process.version}.`, {
      hint: `Run \`npm rebuild better-sqlite3 --ignore-scripts=false\` in ${folderWithSqlite() ?? root} ${THEN}`,
      cause,
    });
  }
}

/** SQLite gives its journals the mode of the file. An existing one stays unopened: closing it would drop our locks. */
export function createPrivately(file: string): void {
  try {
    fs.writeFileSync(file, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw error;
  }
}
