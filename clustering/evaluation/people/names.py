"""Given names and surnames of several cultures, the commonest first."""

from typing import NamedTuple

from onefold.clustering.evaluation.people.vocabulary import Vocabulary


class Culture(NamedTuple):
    women: Vocabulary
    men: Vocabulary
    surnames: Vocabulary


_ENGLISH = Culture(
    Vocabulary(
        "Mary Sarah Elizabeth Emma Margaret Susan Laura Jennifer Rebecca Helen Catherine Claire Hannah "
        "Emily Patricia Victoria Charlotte Sophie Rachel Jessica Alice Karen Lucy Deborah Olivia Amy "
        "Joanne Nicola Samantha Grace Ruth Zoë Fiona Megan Eleanor Abigail Heather Siobhán Chloe Wendy",
        "Ad Bel Car Dar El Jan Kath Lor Mar Nor Ros Sher",
        "",
        "a een ena ette ice ina inda yn",
    ),
    Vocabulary(
        "David John James Michael Paul Andrew Robert Peter Thomas William Richard Christopher Daniel Mark"
        " Stephen Matthew Anthony Joseph Edward Benjamin George Simon Alexander Nicholas Ian Samuel "
        "Charles Jonathan Timothy Oliver Patrick Gareth Kenneth Luke Graham Seán Harry Neil Owen Philip",
        "Al Bran Cal Dal El Gar Har Ken Lan Mer Nor Wal",
        "",
        "den don ford ley ton vin wick win",
    ),
    Vocabulary(
        "Smith Jones Taylor Brown Williams Wilson Johnson Davies Robinson Wright Thompson Evans Walker "
        "White Roberts Green Hall Wood Jackson Clarke Hughes Edwards Lewis Turner Harris Martin Cooper "
        "Hill Ward Morris Moore Clark King Baker Harrison Morgan Murphy O'Brien Campbell MacDonald Kelly "
        "Stewart Bell Scott O'Neill McCarthy Price Bennett Shaw Lloyd-Jones",
        "Ash Ald Ack Bram Black Brad Brock Bux Cal Chad Cran Cul Dar Dun Eg El Fair Farn Fen Gar Gold Had"
        " Hart Haw Hol Ing Kel Kirk Lang Lind Lock Mar Mid Nor Oak Og Pem Pick Quar Rad Red Rush Sand "
        "Shel Stan Thorn Tal Up Ver Wad Whit Win Wood Yar",
        "en er ing le ber an in el a ers ens is ow ling ar ker ter o man et",
        "ton ley ford wood by well field worth ham son wick more shaw croft dale bury stone ridge combe "
        "hurst land brook cott low",
        flatness=8,
    ),
)
_IBERIAN = Culture(
    Vocabulary(
        "María Ana Carmen Lucía Isabel Sofía Teresa Inês Marta Elena Beatriz Paula Dolores Rocío "
        "Conceição Pilar Camila Raquel",
        "Al Cel Dor Est Graci Lu Mar Ros",
        "",
        "ana ela ina inda ita",
    ),
    Vocabulary(
        "José Antonio Juan Manuel Francisco Carlos João Luis Javier Miguel Pedro Jesús Alejandro Tomás "
        "Sérgio Diego Raúl Gonçalo",
        "Al Bern Ern Fab Ger Leon Marc Ren",
        "",
        "aldo ando ardo elo ino",
    ),
    Vocabulary(
        "García Silva Rodríguez González Fernández López Santos Martínez Sánchez Pérez Pereira Gómez "
        "Ferreira Díaz Oliveira Muñoz Álvarez Gonçalves Romero Araújo Núñez Costa Ibáñez Simões",
        "Al Ar Bal Bar Cab Cam Carv Cast Esc Fig Gal Guer Lar Mad Mend Mont Nav Ol Pal Quint Riv Sal Tav "
        "Vald Zam",
        "ar er an al ed il or in ad ic en ol",
        "ez es ero ado illo eira ón ales osa eda ano iño",
    ),
)
_SLAVIC = Culture(
    Vocabulary(
        "Anna Katarzyna Małgorzata Agnieszka Olga Ewa Magdalena Irina Natalia Joanna Zofia Tereza Ivana "
        "Milena",
        "Bog Dobr Jar Mir Rad Stan Zor",
        "",
        "ana ena ica ina ka",
    ),
    Vocabulary(
        "Piotr Krzysztof Tomasz Paweł Jan Andrzej Michał Ivan Łukasz Jiří Dmitri Marek Miloš Wojciech",
        "Bole Bori Bran Jaro Miro Rado Vladi",
        "",
        "mil mir slav sz",
    ),
    Vocabulary(
        "Nowak Kowalski Wójcik Novák Kowalczyk Kamiński Ivanov Petrović Zieliński Woźniak Dvořák "
        "Shevchenko Mazur Horvat Król Jovanović",
        "Bar Biel Czar Dąbr Drag Gaj Grab Jabł Jan Kacz Koz Lew Mal Mark Mich Now Ol Paw Rad Sok Stan "
        "Szym Wal Zaw",
        "an ar ow in el usz ol ik at er ur och",
        "ski czyk ak ek ić ov enko iak icz ik ka uk",
    ),
)
_SOUTH_ASIAN = Culture(
    Vocabulary(
        "Priya Fatima Aisha Anita Sunita Pooja Nadia Deepa Lakshmi Zainab Meera Sana Kavita Yasmin",
        "Am An Har Kam Mal Nir Sar Shal",
        "",
        "ala ika ini ita preet",
    ),
    Vocabulary(
        "Mohammed Muhammad Ali Amit Rahul Ahmed Sanjay Imran Vijay Omar Arjun Rajesh Hassan Suresh",
        "Am Dev Har Jag Mah Nar Raj Sur",
        "",
        "an deep endra esh inder it",
    ),
    Vocabulary(
        "Patel Khan Singh Ali Hussain Ahmed Kumar Shah Sharma Rahman Gupta Malik Iqbal Chowdhury Reddy "
        "Das Nair Mehta Joshi Rao",
        "Agar Bala Bhat Chand Desh Dhal Gopal Gang Jaya Kul Krish Mukh Nara Pand Raj Ram Sen Sri Subra Venk",
        "an ar am esh ra na al av in ur",
        "kar wal an ani erjee appa pande nath ia swamy pur ekar",
    ),
)
_CHINESE = Culture(
    Vocabulary(
        "Mei Li Ying Jing Yan Xiu Hui Min Fang Ling",
        "Xiao Mei Yu Shu Jia Li Hui Xin Ya Qiu",
        "",
        "ling yan mei hua ying fen lan ting wen yi",
    ),
    Vocabulary(
        "Wei Jun Ming Lei Yong Jian Tao Hao Bo Feng",
        "Zhi Jian Wei Guo Zi Hao Jun De Yi Wen",
        "",
        "ming qiang hua jie long wei hao ping gang yu",
    ),
    Vocabulary(
        "Wang Li Zhang Chen Liu Wong Yang Huang Chan Zhao Wu Zhou Xu Lin Sun Ma Zhu Hu Cheung Guo He Luo "
        "Lam Ng",
        "B Ch D F G H J K L P Sh T Zh",
        "",
        "ai an ang ao eng ong ou u",
    ),
)
_WEST_AFRICAN = Culture(
    Vocabulary(
        "Blessing Ngozi Abena Amina Chioma Funmilayo Akosua Adaeze Folake Esi Aminata Mercy",
        "Ade Ayo Chi Ife Olu Temi",
        "",
        "bisi dinma kemi nike ola tope",
    ),
    Vocabulary(
        "Emmanuel Kwame Chinedu Kofi Ibrahim Emeka Olúwaseun Babatunde Kwabena Musa Mamadou Femi",
        "Ade Ayo Chi Oba Olu Uche",
        "",
        "bayo dele di femi nna wale",
    ),
    Vocabulary(
        "Okafor Mensah Adeyemi Diallo Owusu Okeke Boateng Bello Traoré Eze Balogun Kamara Osei N'Diaye",
        "Ade Aki Ama Ayo Baba Chuk Eke Fala Igwe Ike Nwa Obi Odu Ogun Oko Ola Olu Oye",
        "ba de la mi ko to ye fo ni ri",
        "wale yemi bayo nde jide kwe nna chi sola ro du biyi",
    ),
)
_GERMANIC = Culture(
    Vocabulary(
        "Ursula Sabine Ingrid Katrin Petra Astrid Birgit Maren Anneke Käthe Lena Søs Heike Åsa",
        "Adel Ger Hilde Ing Sig Wal",
        "",
        "borg gard heid run trud",
    ),
    Vocabulary(
        "Hans Jürgen Stefan Lars Klaus Björn Wolfgang Søren Günter Pieter Jörg Anders Uwe Nils",
        "Bern Diet Eck Ger Rein Sieg",
        "",
        "bert fried hard hold mar",
    ),
    Vocabulary(
        "Müller Schmidt Schneider Fischer Hansen Weber Meyer Andersson Jørgensen Schäfer Becker Jansen "
        "Schröder Lindström Weiß Köhler",
        "Alt Berg Blum Brand Dahl Eich Falk Grün Hart Hoff Kirch Kron Lind Löw Neu Nord Ros Schön Stein Wald",
        "en er el ing s ers in els",
        "mann berg feld bach hof meier stein ström gaard bauer thal huber",
    ),
)

# Each appears as often as its share of the population.
CULTURES = (
    (_ENGLISH,) * 10 + (_SOUTH_ASIAN,) * 3 + (_IBERIAN, _SLAVIC) * 2 + (_CHINESE, _WEST_AFRICAN, _GERMANIC)
)

_SHORT_FORMS = (
    "Elizabeth Liz/Beth/Betty, Margaret Maggie/Peggy, Susan Sue, Jennifer Jen/Jenny, Rebecca Becky, "
    "Catherine Kate/Cathy, Patricia Pat/Trish, Victoria Vicky, Charlotte Lottie, Jessica Jess, "
    "Deborah Debbie, Samantha Sam, Eleanor Ellie, Abigail Abby, Mary Molly, Sarah Sally, David Dave, "
    "John Jack/Johnny, James Jim/Jamie, Michael Mike/Mick, Andrew Andy, Robert Bob/Rob, Peter Pete, "
    "Thomas Tom, William Bill/Will, Richard Rick/Dick, Christopher Chris, Daniel Dan, Stephen Steve, "
    "Matthew Matt, Anthony Tony, Joseph Joe, Edward Ed/Ted, Benjamin Ben, Alexander Alex, Nicholas "
    "Nick, Samuel Sam, Charles Charlie, Timothy Tim, José Pepe, Francisco Paco, Dolores Lola, "
    "Katarzyna Kasia, Małgorzata Gosia, Tomasz Tomek, Dmitri Dima, Mohammed Mo, Rajesh Raj, Emmanuel "
    "Manny, Babatunde Tunde"
)
NICKNAMES = {name: short.split("/") for name, short in map(str.split, _SHORT_FORMS.split(","))}
