"""An English thesaurus of broad subjects, used only for naming.

An entry is `subject: cue words`. An indented entry is narrower than the unindented one above it, its root.
Cues are matched by stem, so words whose stem has a common other sense are omitted.
"""

import re
from functools import cache
from typing import NamedTuple

_ENTRIES = """
sports: player coach league championship tournament champion stadium team
  baseball: pitcher pitching inning batter bat hitter homer catcher shortstop outfield bullpen rbi mlb hit
    strikeout fielder baseman ball
  hockey: nhl puck goalie goaltender defenseman rink ice playoff goal penalty skate stanley cup
  football: soccer striker midfielder goalkeeper defender fifa uefa premiership club goal league referee nfl
    quarterback touchdown cup
  basketball: nba rebound dunk ncaa hoop
  rugby: scrum flanker lineout prop hooker fullback winger lock squad
  cricket: wicket batsman bowler innings
  tennis: wimbledon slam seed racket atp wta tiebreak
  golf: pga birdie bogey fairway golfer
  athletics: olympic sprinter marathon hurdles medal iaaf relay indoor jump race
medicine: medical patient doctor physician disease treatment symptom diagnosis therapy clinical drug hospital
    infection pain syndrome chronic surgery cancer blood illness dose medication health diet
  cancer: tumor tumour carcinoma chemotherapy metastasis oncology malignant radiotherapy leukemia lymphoma
  cardiology: cardiac heart coronary myocardial artery ventricular hypertension cardiovascular atrial
  infectious diseases: infection virus viral vaccine epidemic pandemic antibiotic pathogen hiv outbreak
  mental health: depression anxiety psychiatric schizophrenia suicide psychotherapy bipolar disorder
  nutrition: diet dietary vitamin calorie food obesity nutrient intake fat eat
  surgery: surgical surgeon postoperative resection laparoscopic anesthesia transplant
  nursing: nurse caregiver care ward midwife
  dentistry: dental tooth teeth periodontal caries orthodontic
biology: organism species cell cellular tissue evolutionary
  genetics: gene genome dna mutation chromosome allele rna genotype phenotype transcription
  molecular biology: protein enzyme membrane receptor peptide kinase amino rna dna ligand cell
  neuroscience: brain neuron cortex cortical synaptic eeg fmri hippocampus spike
  immunology: immune antibody antigen cytokine lymphocyte inflammation macrophage
  ecology: ecosystem species habitat biodiversity predator prey forest vegetation
  wildlife: mammal bird predator prey habitat endangered zoo species rainforest
  plants: leaf seedling flower botany photosynthesis pollen shrub
physics: quantum particle energy momentum
  particle physics: quark boson higgs neutrino lepton hadron meson collider lhc qcd gev tev decay gluon
  nuclear physics: nuclei nucleon neutron proton isotope fission mev
  atomic physics: atom ion ionization rydberg hyperfine ultracold trap laser
  condensed matter: superconductor ferromagnetic lattice spin phonon doping insulator fermi graphene magnetic
  optics: laser photon beam wavelength lens waveguide pulse refractive fiber light
  quantum physics: qubit entanglement decoherence hamiltonian photon quantum
  gravity: gravitational spacetime einstein schwarzschild horizon curvature relativistic
  fluid dynamics: flow turbulence viscosity reynolds vortex stokes convection droplet
  thermodynamics: entropy heat temperature equilibrium thermal boltzmann
astronomy: galaxy star stellar telescope planet solar supernova redshift luminosity comet asteroid pulsar
    nebula orbit sky astrophysics
  cosmology: inflation cmb redshift dark baryon
space: nasa orbit spacecraft shuttle launch satellite rocket lunar moon astronaut mission mars payload planet
chemistry: chemical molecule reaction catalyst solvent compound acid oxidation polymer ion bond
materials: alloy polymer ceramic crystal nanoparticle coating graphene oxide substrate silicon microstructure
geology: rock sediment mineral earthquake seismic volcanic tectonic crust basin mantle
climate: warming greenhouse emission carbon rainfall precipitation drought atmosphere weather ocean
environment: pollution waste recycling sustainability contamination wastewater emission conservation
mathematics: theorem proof conjecture lemma prove inequality polynomial
  algebra: ring module ideal homomorphism commutative subalgebra abelian subgroup cohomology functor quiver
    nilpotent automorphism
  geometry: manifold curvature riemannian geodesic hyperbolic euclidean polytope symplectic convex polygon
  topology: knot homotopy homology manifold homeomorphism cobordism genus torus braid isotopy
  functional analysis: banach hilbert norm sobolev compact bounded spectral semigroup
  differential equations: elliptic parabolic nonlinear boundary cauchy dirichlet pde solution
  number theory: prime integer zeta modular diophantine arithmetic galois congruence
  graph theory: vertex vertices edge bipartite chromatic clique subgraph planar hypergraph
  logic: axiom calculus modal propositional predicate decidable provability satisfiability
  probability: random stochastic markov brownian martingale poisson gaussian
  statistics: estimator regression bayesian likelihood variance inference sample covariate posterior
  numerical methods: discretization convergence mesh solver iterative galerkin interpolation approximation
computing: computer pc software hardware
  computer hardware: motherboard cpu processor ram disk scsi ide bios chip bus monitor keyboard mhz printer
    modem cache floppy card port memory usb
  computer graphics: image polygon render pixel animation 3d texture gif jpeg bitmap shading
  software: windows install dos unix linux version server desktop
  programming: compiler syntax debug java python variable array string function class code api library
  databases: sql query schema table column oracle mysql transaction
  computer security: attack malware virus hacker vulnerability firewall password spam phishing spyware
  cryptography: encryption cipher decrypt crypto rsa key plaintext escrow pgp
  machine learning: neural classifier supervised deep reinforcement gradient
  computer vision: image segmentation camera pixel video convolutional
  internet: web website browser online blog broadband email
  video games: console gamer playstation xbox nintendo multiplayer
telecommunications: wireless antenna phone mobile telephone bandwidth broadband mimo cellular
electronics: circuit voltage transistor resistor capacitor amplifier diode volt wire amp signal battery radio
robotics: robot actuator manipulator autonomous locomotion gripper
transport: traffic vehicle passenger freight
  cars: sedan engine brake tire tyre dealer mileage clutch automotive wheel mph coupe automobile
  motorcycles: bike rider ride helmet motorbike biker tire throttle lane
  aviation: airline aircraft airport flight jet pilot
  shipping: vessel port cargo tanker harbour maritime seamen
  railways: rail locomotive railroad
energy: oil gas crude barrel petroleum opec refinery pipeline fuel electricity coal drilling
mining: ore gold copper smelter zinc ounce metal silver
agriculture: crop farmer farm wheat corn grain harvest soybean maize livestock barley rice cattle cotton sugar
business: company firm customer executive corporate
  earnings: profit loss net revenue revs quarter qtr shr pretax turnover
  dividends: div payout quarterly qtly payable
  mergers and acquisitions: takeover acquire bid stake buyout tender merge shareholder subsidiary
  marketing: advertising brand consumer promotion retail
  banking: banker loan lender deposit credit mortgage lending
  investment: stock investor equity portfolio bond fund shares
  insurance: insurer premium deductible policyholder
economy: economic inflation gdp unemployment recession economist growth deficit
  trade: tariff export import gatt wto protectionism surplus quota
  currencies: dollar yen euro sterling exchange devaluation
  taxes: taxation taxpayer income budget revenue
  employment: worker wage job employee union salary workforce pension
politics: government election party minister president parliament vote senate congress democrat campaign
    republican liberal conservative policy
  elections: vote voter ballot candidate poll campaign
law: court judge legal lawyer trial constitution statute lawsuit attorney amendment jury supreme
crime: police murder criminal prison arrest fraud prosecutor guilty theft jail
firearms: gun handgun rifle pistol weapon ammunition shotgun nra
war: military army troops soldier weapon invasion battle bomb civilian missile
religion: god faith belief worship prayer church theology atheist spiritual
  Christianity: jesus christ bible church gospel scripture catholic sin apostle resurrection biblical lord
  Islam: muslim quran koran allah mosque prophet
  Judaism: jewish torah rabbi synagogue talmud
  atheism: atheist theist agnostic theism
philosophy: epistemology metaphysics ethics moral philosopher kant plato aristotle
psychology: cognitive emotion personality behavior behaviour perception
education: student school teacher teaching curriculum classroom college graduate undergraduate pupil
history: century medieval ancient empire historian dynasty colonial
archaeology: excavation neolithic pottery burial prehistoric bronze
libraries: librarian catalog catalogue archive bibliographic metadata
literature: novelist poetry poem poet fiction literary shakespeare
art: painting artist museum gallery sculpture exhibition painter
entertainment: celebrity star award
  film: movie actor actress cinema oscar hollywood director comedy
  music: song album band singer concert guitar jazz musician chart orchestra
  television: tv broadcast viewer episode sitcom channel
  theatre: broadway playwright drama stage
cooking: recipe bake sauce ingredient oven cuisine chef flour
travel: tourism tourist hotel vacation resort destination
linguistics: linguist dialect
  syntax: syntactic grammar parsing parser treebank clause constituent
  morphology: inflection morpheme suffix affix lemmatization
  lexical semantics: wordnet synonym polysemy sense thesaurus lexicon ontology
  speech: spoken acoustic prosody phonetic phoneme pronunciation speaker vowel
  discourse: coherence anaphora rhetorical coreference pragmatics
  translation: bilingual translator mt interlingua
"""
_ENTRY = re.compile(r"^( {2})?(\w[\w ]*):(.*(?:\n {4}.*)*)", re.MULTILINE)


class Subject(NamedTuple):
    """A broad subject and the words that indicate it."""

    name: str
    cues: list[str]
    root_index: int  # The index of its unindented entry.


@cache
def load_subjects() -> list[Subject]:
    """Return the subjects of the thesaurus. A one-word name is also a cue."""
    subjects: list[Subject] = []
    root_index = 0
    for indent, name, cue_text in _ENTRY.findall(_ENTRIES):
        cues = cue_text.split() + [name.lower()] * (" " not in name)
        root_index = root_index if indent else len(subjects)
        subjects.append(Subject(name, cues, root_index))
    return subjects


def list_root_names() -> list[str]:
    """Return the names of the unindented entries."""
    return [subject.name for index, subject in enumerate(load_subjects()) if subject.root_index == index]
