// A turn or a merge asks for a dozen refs, and starting git costs far more than reading their files.
import fs from 'node:fs';
import path from 'node:path';
import { systemCode } from '@quarterdeck/base';
import { isObjectId } from './git.js';

/** Beyond this, git's own search of the packed refs is quicker. */
const MAX_PACKED_BYTES = 256 * 1024;

/** Empty if there is no such file. Undefined for a link, a pipe, a large file or another spelling of its name. */
function plainText(file: string): string | undefined {
  try {
    const stat = fs.lstatSync(file);
    if (stat.isDirectory()) return '';
    const isPlain = stat.isFile() && stat.size <= MAX_PACKED_BYTES && fs.realpathSync.native(file) === file;
    return (isPlain && fs.readFileSync(file, 'utf8')) || undefined;
  } catch (error) {
    return ['ENOENT', 'ENOTDIR'].includes(systemCode(error) ?? '') ? '' : undefined;
  }
}

/** What a ref's files say about it. Undefined if they leave any doubt, so that git must be asked. */
export function readRef(gitFolder: string, ref: string): { commit: string | undefined } | undefined {
  const isOrdinaryName = /^refs(?:\/\w[\w-]*)+$/.test(ref);
  if (!isOrdinaryName || !fs.existsSync(path.join(gitFolder, 'HEAD'))) return undefined;
  if (fs.existsSync(path.join(gitFolder, 'reftable'))) return undefined;
  // In this order, since git packs a ref before it deletes the ref's own file.
  const loose = plainText(path.join(gitFolder, ref));
  if (loose === undefined) return undefined;
  if (loose) return isObjectId(loose.trimEnd()) ? { commit: loose.trimEnd() } : undefined;
  const packed = plainText(path.join(gitFolder, 'packed-refs'));
  if (packed === undefined) return undefined;
  return { commit: new RegExp(`^([0-9a-f]+) ${ref}$`, 'm').exec(packed)?.[1] };
}
