// One signal's odds in each of several groups, as a forest plot.

const groupsOf = () => [];
const drawGroups = async () => {};
