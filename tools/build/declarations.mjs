import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

/**
 * Writes the types of a library's entry point. They come from that one file, without type checking,
 * which keeps the build fast; so its exports must not mention an imported type.
 * @param {string} source
 * @param {string} target
 */
export function writeDeclarations(source, target) {
  // Importing a CommonJS file this large would first scan all of it for exports.
  const ts = /** @type {typeof import('typescript')} */ (createRequire(import.meta.url)('typescript'));
  const { outputText, diagnostics = [] } = ts.transpileDeclaration(fs.readFileSync(source, 'utf8'), {
    fileName: source,
    reportDiagnostics: true,
  });
  const problems = [
    ...diagnostics.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, ' ')),
    ...ts
      .preProcessFile(outputText)
      .importedFiles.map(({ fileName }) => `An export needs a type from "${fileName}".`),
  ];
  if (problems.length > 0) throw new Error(`The types of ${source} must stand alone. ${problems.join(' ')}`);
  fs.mkdirSync(path.dirname(target), { recursive: true });
  fs.writeFileSync(target, outputText);
}
