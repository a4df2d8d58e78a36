import fs from 'node:fs';
import path from 'node:path';

// libs/testing has the same, but it is built on this library.
export const temporaryFolder = () => fs.mkdtempSync(path.join(process.env.QUARTERDECK_TEST_FOLDER, 't'));
