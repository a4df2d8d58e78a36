import { AgentsBoard } from '@quarterdeck/boards/agents';
import { hrefOf } from '@quarterdeck/boards/model';
import { showView } from '../../show-view.js';

showView({ server: 'coder-fleet-mcp', start: () => hrefOf('agents'), Board: AgentsBoard });
