import fs from 'node:fs';
import path from 'node:path';
import { expandPath, packageInfo } from '@quarterdeck/base';
import { describeFailures, describeSuccess, syncSecrets } from '@quarterdeck/secrets';
import type { Context } from '../context.js';
import { describeApp } from '../manifest.js';
import { APPS, resolveName } from '../servers.js';

export interface SecretsFlags {
  template?: string;
  out?: string;
  timeout: number;
}

function chooseFiles(
  flags: SecretsFlags,
  { root, terminal: { env }, openSettings }: Context,
): { template: string; out: string } {
  const settings = openSettings({ readPipe: false });
  const inUse = settings.file ?? path.join(packageInfo().isCheckout ? root : settings.home, '.env');
  const ownTemplate = [path.dirname(inUse), root]
    .map((folder) => path.join(folder, '.env.tpl'))
    .find((file) => fs.existsSync(file));
  return {
    template: expandPath(flags.template ?? ownTemplate ?? path.join(root, '.env.example'), env),
    out: expandPath(flags.out ?? inUse, env),
  };
}

/** Fills the `.env`, and gives 1 if a reference could not be read. */
export async function secrets(
  app: string | undefined,
  flags: SecretsFlags,
  context: Context,
): Promise<number> {
  const { signal, terminal } = context;
  const { env } = terminal;
  const files = chooseFiles(flags, context);
  const manifest = app === undefined ? undefined : await describeApp(resolveName(app, APPS), context);
  const only = manifest?.settings.map(({ name }) => name);
  const result = await syncSecrets({ ...files, only, env, signal, timeoutSeconds: flags.timeout });
  if (result.ok) terminal.stdout.write(`${describeSuccess(result, files)}\n`);
  else terminal.stderr.write(`${describeFailures(result, files)}\n`);
  return result.ok ? 0 : 1;
}
