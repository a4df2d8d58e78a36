import { hrefOf } from '@quarterdeck/boards/model';
import { ProcessesBoard } from '@quarterdeck/boards/processes';
import { showView } from '../../show-view.js';

showView({ server: 'supervisord-mcp', start: () => hrefOf('processes'), Board: ProcessesBoard });
